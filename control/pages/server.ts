import cookie from '@fastify/cookie';
import formbody from '@fastify/formbody';
import Fastify, { type FastifyError, type FastifyInstance } from 'fastify';
import { factoryPagePath } from '../page-paths.ts';
import type { Services } from '../services.ts';
import { addAssets } from './assets.ts';
import { addAutomationsPage } from './automations.ts';
import { addBatchPage } from './batch.ts';
import { refuseOtherOrigins } from './csrf.ts';
import { noSuchPage, showError } from './error-page.ts';
import { MAX_FORM_BYTES } from './form-limits.ts';
import { addActions } from './item/actions.ts';
import { addChanges } from './item/diff/routes.ts';
import { addFiles } from './item/files.ts';
import { addLogPage } from './item/log/page.ts';
import { addItemPage } from './item/page.ts';
import { addPosting } from './item/posting.ts';
import { addTranscriptPage } from './item/transcript/page.ts';
import { addUnpushedPage } from './item/unpushed/page.ts';
import { addLogin } from './login.ts';
import { acceptFiles } from './multipart.ts';
import { addEditPage } from './order/edit-item.ts';
import { addNewItemPage } from './order/new-item.ts';
import { addNewSchedulePage } from './order/new-schedule.ts';
import { addPreview } from './order/preview.ts';
import { addQueuesPage } from './queues.ts';
import { addBudgetForm } from './report/budget.ts';
import { addReportPage } from './report/page.ts';
import { addRunnersPage } from './runners.ts';
import { addSchedulesPage } from './schedules.ts';
import { visitorOf } from './visitor.ts';
import { addWorkList } from './work-list.ts';

const HEADERS = {
  'content-security-policy':
    "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'self'; img-src 'self'; media-src 'self'; frame-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
  'x-content-type-options': 'nosniff',
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'same-origin',
  'cache-control': 'no-store',
};

const PAGES = [
  addLogin,
  addWorkList,
  addNewItemPage,
  addEditPage,
  addPreview,
  addItemPage,
  addFiles,
  addActions,
  addPosting,
  addChanges,
  addLogPage,
  addTranscriptPage,
  addUnpushedPage,
  addBatchPage,
  addQueuesPage,
  addSchedulesPage,
  addNewSchedulePage,
  addReportPage,
  addBudgetForm,
  addRunnersPage,
  addAutomationsPage,
];

export async function createPages(services: Services): Promise<FastifyInstance> {
  const pages = Fastify({
    bodyLimit: MAX_FORM_BYTES,
    routerOptions: { maxParamLength: 300, ignoreTrailingSlash: true },
    frameworkErrors: (_error, request, reply) =>
      void showError(services, noSuchPage(), request, reply.headers(HEADERS)),
  });
  pages.removeAllContentTypeParsers();
  await pages.register(cookie).register(formbody);
  acceptFiles(pages, services);
  pages.addHook('onRequest', async (request, reply) => {
    reply.headers(HEADERS);
    if (request.method === 'POST') refuseOtherOrigins(request, services.publicUrl);
  });
  pages.setErrorHandler((error: FastifyError, request, reply) => showError(services, error, request, reply));
  pages.setNotFoundHandler(() => {
    throw noSuchPage();
  });

  addAssets(pages);
  pages.get('/', async (request, reply) =>
    reply.redirect(factoryPagePath((await visitorOf(services, request)).factory.slug), 303),
  );
  for (const add of PAGES) add(pages, services);
  await pages.ready();
  return pages;
}
