// A Hessian server finds an overload by its name and a word for each parameter's type, as in `charge_long_BigDecimal`.
import type { JavaOperation } from '../method-operation.js';

const WORDS = new Map(
  Object.entries({
    boolean: ['java.lang.Boolean'],
    int: ['short', 'byte', 'java.lang.Integer', 'java.lang.Short', 'java.lang.Byte'],
    long: ['java.lang.Long'],
    double: ['float', 'java.lang.Float', 'java.lang.Double'],
    string: ['char', 'java.lang.String', 'java.lang.Character', 'java.io.Reader'],
    date: ['java.util.Date'],
    binary: ['byte[]', 'java.io.InputStream'],
    xml: ['org.w3c.dom.Node', 'org.w3c.dom.Element', 'org.w3c.dom.Document'],
  }).flatMap(([word, types]) => types.map((type) => [type, word])),
);

function wordFor(type: string): string {
  return (
    WORDS.get(type) ?? (type.endsWith('[]') ? `[${wordFor(type.slice(0, -2))}` : type.slice(type.lastIndexOf('.') + 1))
  );
}

/**
 * The name to call each operation by. `undefined` where two overloads have the same words and so cannot be told
 * apart, as `find(int)` and `find(short)` do: the server would pick either.
 */
export function methodNames(operations: readonly JavaOperation[]): Map<JavaOperation, string | undefined> {
  const names = operations.map(({ method, isOverload }) =>
    [method.name, ...(isOverload ? method.parameters.map(({ erasure }) => wordFor(erasure)) : [])].join('_'),
  );
  const uses = new Map<string, number>();
  for (const name of names) uses.set(name, (uses.get(name) ?? 0) + 1);
  return new Map(
    operations.map((operation, index) => [operation, uses.get(names[index] ?? '') === 1 ? names[index] : undefined]),
  );
}
