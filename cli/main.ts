#!/usr/bin/env node
import manifest from '../package.json' with { type: 'json' };
import { addAdministration } from './commands/administration.ts';
import { addAutomation } from './commands/automation.ts';
import { addDev } from './commands/dev.ts';
import { addDoctor } from './commands/doctor.ts';
import { addEmit } from './commands/emit.ts';
import { addInit } from './commands/init.ts';
import { addLogin } from './commands/login.ts';
import { addOpen } from './commands/open.ts';
import { addPolicy } from './commands/policy.ts';
import { addRepo } from './commands/repo.ts';
import { addRun } from './commands/run.ts';
import { addRunner } from './commands/runner.ts';
import { addServe } from './commands/serve.ts';
import { addWork } from './commands/work.ts';
import { connectFromHome } from './connection/from-home.ts';
import { createProgram, runProgram } from './program.ts';

const program = createProgram().version(manifest.version);
addRun(program);
addDev(program);
addServe(program);
addWork(program, connectFromHome);
addEmit(program, connectFromHome);
addInit(program);
addPolicy(program);
addRepo(program, connectFromHome);
addRunner(program, connectFromHome);
addDoctor(program);
addLogin(program);
addOpen(program, connectFromHome);
addAdministration(program, connectFromHome);
addAutomation(program, connectFromHome);
await runProgram(program);
// A worker that failed half-way through its start can hold the process open.
process.stdout.write('', () => process.exit());
