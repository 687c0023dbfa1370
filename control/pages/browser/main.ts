/** The pages' one script. Each part does nothing on a page that lacks its elements. */
import { refuseBlanks } from './blanks.ts';
import { followDiff } from './diff-parts.ts';
import { offerLineComments } from './line-comments.ts';
import { keepDrafts } from './drafts.ts';
import { keepLineDrafts } from './line-drafts.ts';
import { followPage } from './live.ts';
import { followLog } from './log.ts';
import { offerDismissal } from './notices.ts';
import { keepUnsentForm } from './unsent.ts';
import { refuseLargeFiles } from './files.ts';
import { openReportLinks } from './report.ts';
import { keepFormToken } from './once.ts';
import { previewCriteria } from './preview.ts';
import { focusOpenedForms } from './folds.ts';

keepUnsentForm();
offerDismissal();
focusOpenedForms();
refuseBlanks();
refuseLargeFiles();
followPage();
previewCriteria();
keepFormToken();
followLog();
followDiff();
openReportLinks();
offerLineComments();
// Last, since they throw where the browser's storage is off.
keepDrafts();
keepLineDrafts();
