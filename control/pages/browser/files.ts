import { problemWithFiles } from '../form-limits.ts';
import { showNotice } from './notices.ts';

/** Takes back a choice of files that the server would refuse only after their upload. */
export function refuseLargeFiles(): void {
  document.addEventListener('change', ({ target }) => {
    if (!(target instanceof HTMLInputElement) || !target.files) return;
    const problem = problemWithFiles([...target.files]);
    if (problem === undefined) return;
    target.value = '';
    showNotice(`Nothing is attached. ${problem}`, 'bad');
  });
}
