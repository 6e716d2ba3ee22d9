const RESERVED_WORDS = `arguments await break case catch class const continue debugger default delete do else enum eval
  export extends false finally for function if implements import in instanceof interface let new null package private
  protected public return static super switch this throw true try typeof undefined var void while with yield`;
/** What generated files import or declare themselves. */
const OWN_WORDS = `args context defineService defineTool encode env ifAny int64 item item2 item3 item4 join merge omit
  randomUUID secret services specs steps tools z`;
/** Windows keeps these for devices. */
const RESERVED_FILES = /^(?:index|con|prn|aux|nul|com\d|lpt\d)$/i;

/** Hands out names that differ in more than letter case, as some file systems need. */
function distinct(separator: string): (wanted: string) => string {
  const taken = new Set<string>();
  return (wanted) => {
    let name = wanted;
    for (let count = 2; taken.has(name.toLowerCase()); count++) name = `${wanted}${separator}${count}`;
    taken.add(name.toLowerCase());
    return name;
  };
}

/** Gives identifiers. `kind`, such as `Tool`, joins a name that cannot stand alone. */
export function identifiers(kind: string): (name: string) => string {
  const reserved = new Set(`${RESERVED_WORDS} ${OWN_WORDS}`.split(/\s+/));
  const claim = distinct('');
  return (name) => {
    const words = name.match(/[A-Za-z0-9]+/g) ?? [];
    const joined = words.map((word) => word.charAt(0).toUpperCase() + word.slice(1)).join('');
    const camel = joined.charAt(0).toLowerCase() + joined.slice(1);
    return claim(!/^[a-z]/.test(camel) ? kind.toLowerCase() + joined : reserved.has(camel) ? camel + kind : camel);
  };
}

/** Gives names of files and folders, without an extension. */
export function fileNames(): (name: string) => string {
  const claim = distinct('_');
  return (name) => {
    const plain = name.replace(/[^\w-]+/g, '_') || '_';
    return claim(RESERVED_FILES.test(plain) ? `${plain}_` : plain);
  };
}
