/** What an expression reads, as its parsed form tells. */
export interface Reading {
  /** The expression's text, for messages. */
  source: string;
  /** The fields that lead from the top to each value that it reads. `@`, which reads everything, has the empty path. */
  paths: readonly (readonly string[])[];
  /** Whether it only picks one value, as `account.keys[0]` does. */
  isPath: boolean;
}

/** Whether an expression can read one of these fields at the top. */
export function reads({ paths }: Reading, ...roots: string[]): boolean {
  return paths.some(([root]) => root === undefined || roots.includes(root));
}

/** The fields at the top that an expression names, as `steps` and `args` in `[steps.find, args.id]`. */
export function rootsRead({ paths }: Reading): string[] {
  return paths.flatMap(([root]) => root ?? []);
}

/** The fields of `root` that an expression reads, as `find` in `steps.find.id`. Reading all of it gives `''`. */
export function fieldsRead({ paths }: Reading, root: string): string[] {
  return paths.flatMap(([first, second = '']) => (first === root ? second : []));
}
