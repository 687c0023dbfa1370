import { expect, test } from 'vitest';
import { hasPostgres } from '../support/postgres.ts';
import { hasS3 } from '../support/s3.ts';
import { hasRootFor } from '../support/system-programs.ts';
import { soak } from './soak.ts';

test.skipIf(!hasPostgres() || !hasS3() || !hasRootFor('A small file system'))(
  'seven claims are each built once, while processes are killed and frozen and a disk fills',
  async () => {
    // With this seed a control plane is killed two seconds in, which finds requests on their way.
    const { faults, hosts } = await soak({ requests: 7, seed: 5, upSeconds: 30, downSeconds: 2 });
    expect(faults['control planes']!.kills).toBeGreaterThan(0);
    expect(hosts.toSorted()).toEqual(['acme runner-1', 'acme runner-2', 'beta runner-1']);
  },
  900_000,
);
