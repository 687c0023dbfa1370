import { readFileSync } from 'node:fs';
import { describe, expect, it, onTestFinished } from 'vitest';
import { buildRecord, reopenBuildSandbox } from '../../../supervisor/job/reopen-build.ts';
import { TestRepository } from '../../support/git.ts';
import { openLocalJob } from '../../support/local-job.ts';
import { hasSystemProgram } from '../../support/system-programs.ts';
import { reopen } from './contract/reopen.ts';
import { shell } from './harness.ts';

describe.skipIf(!hasSystemProgram('bwrap', 'bubblewrap'))("of a job's sandboxes", () => {
  it("only the build's is reopened, without its variables or its gateway", async () => {
    const { context, close } = await openLocalJob(TestRepository.create({ file: '' }), {
      env: { GIVEN: 'a-value' },
    });
    onTestFinished(close);
    const { folder } = context.job;
    await context.sandboxes.open({ purpose: 'checks', serves: {}, inputs: [] });
    expect(await reopenBuildSandbox(folder)).toBeUndefined();

    const { sandbox } = await context.sandboxes.open({ purpose: 'build', serves: {}, inputs: [] });
    await shell(sandbox, 'echo $GIVEN >made');
    expect(readFileSync(buildRecord(folder).path, 'utf8')).not.toContain('a-value');

    const reopened = await reopen(folder);
    const call = `node -e 'http.get("${reopened.gatewayUrl}").on("error", ({ code }) => console.log(code))'`;
    expect(await shell(reopened, `cat made; echo "[$GIVEN]"; ${call}`)).toBe('a-value\n[]\nECONNRESET\n');
  });
});
