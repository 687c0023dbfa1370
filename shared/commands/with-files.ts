/**
 * A script for `sh`, and its arguments, with these files in place of `{files}`. The names travel as arguments, so the
 * shell never reads one as code, nor the command as an option.
 */
export function withFiles(command: string, files: string[]): { script: string; args: string[] } {
  const script = command.replace(/(["']?)\{files\}\1/g, () => '"$@"');
  return { script, args: script === command ? [] : files.map((file) => file.replace(/^[-+@]/, './$&')) };
}
