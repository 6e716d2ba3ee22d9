import { statSync } from 'node:fs';

/** Changes whenever one of the files is written, replaced, created or removed. */
export function stampOf(files: readonly string[]): string {
  const stamps = files.map((file) => {
    try {
      const { ino, size, mtimeMs, ctimeMs } = statSync(file);
      return [file, ino, size, mtimeMs, ctimeMs];
    } catch {
      return [file];
    }
  });
  return JSON.stringify(stamps);
}

const POLL_MS = 250;

/**
 * Polls, because change events are lost when editors and Kubernetes replace files, and on network mounts.
 * A change counts once the files have stood still for one round, so that a half-written file is not read.
 */
export function watchFiles(filesNow: () => readonly string[], since: number, onChange: () => void): () => void {
  let seen = stampOf(filesNow());
  // A file may have changed between being read and being watched.
  let isMoving = filesNow().some((file) => (statSync(file, { throwIfNoEntry: false })?.ctimeMs ?? 0) >= since);
  const timer = setInterval(() => {
    const stamp = stampOf(filesNow());
    if (stamp === seen && isMoving) onChange();
    [isMoving, seen] = [stamp !== seen, stamp];
  }, POLL_MS).unref();
  return () => clearInterval(timer);
}
