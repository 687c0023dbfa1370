import { permits, type Permissions } from '../app.ts';
import { timestamp } from '../records.ts';
import { appJson, installationJson, profileJson } from '../shapes.ts';
import { asApp, type Call, found, Refusal, type Routes } from './route.ts';

export const appRoutes: Routes = {
  'GET /app': asApp(({ github }) => appJson(github.app)),

  'GET /users/{username}': { needs: 'any token', answer: ({ params }) => profileJson(params.username) },

  'GET /repos/{owner}/{repo}/installation': asApp(({ github, params }) => {
    const { owner } = found(github.find(`${params.owner}/${params.repo}`));
    return installationJson(github.app, found(github.app.installationOf(owner)));
  }),

  'GET /app/installations/{installation_id}': asApp((call) =>
    installationJson(call.github.app, installationOf(call)),
  ),

  'POST /app/installations/{installation_id}/access_tokens': asApp((call) => {
    const { github, body } = call;
    const installation = installationOf(call);
    if (installation.state === 'suspended') throw new Refusal(403, 'This installation has been suspended');
    const permissions: Permissions = { metadata: 'read', ...(body.permissions ?? github.app.permissions) };
    if (!Object.entries(permissions).every((entry) => permits(github.app.permissions, entry.join(':')))) {
      throw new Refusal(422, 'The permissions requested are not granted to this installation.');
    }
    const asked = [
      ...(body.repositories ?? []).map((name: string) => github.find(`${installation.owner}/${name}`)),
      ...(body.repository_ids ?? []).map((id: number) => github.repositories.find((each) => each.id === id)),
    ];
    if (asked.some((repository) => repository?.owner !== installation.owner)) {
      const message =
        'There is at least one repository that does not exist or is not accessible to the parent installation.';
      throw new Refusal(422, message);
    }
    const repositories = asked.length > 0 ? asked.map(({ id }) => id) : undefined;
    const { token, expiresAt } = github.app.issueToken({ installation, permissions, repositories });
    const repository_selection = repositories ? 'selected' : 'all';
    return { token, expires_at: timestamp(expiresAt), permissions, repository_selection };
  }),
};

function installationOf({ github, params }: Call) {
  const id = Number(params.installation_id);
  return found(github.app.installations.find((each) => each.id === id && each.state !== 'removed'));
}
