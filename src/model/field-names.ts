// Nothing in `{"alice": 3}` says whether its key is a field or a person. So where an object could be a map, a key is
// written to a file only if its words are those that programmers give to fields.
import { isObject } from './json.js';
import { effectOf, wordsOf } from './verbs.js';

const FIELD_WORDS = new Set(
  `access account action active activity address admin age agent alert alias amount api app application args artifact at
  attachment attribute auth author avatar balance bank base batch billing birthday body branch brand build business byte
  campaign card cart category channel child children city class client cluster code color colour comment commit company
  config configuration connection contact content context cost country coupon created currency current cursor custom customer
  dashboard data database date day default deleted department depth desc description destination detail device disabled
  discount document domain draft due duration edge email enabled end entity entry env environment errno error event expired
  expiry extra favorite feature fee feed field file filter first flag folder follower following format friend from gender
  global group guid hash header health height history home host hour href icon id image inbox index info input instance
  interval inventory invoice ip issue item job key kind label language last lat latitude length level limit line link lng
  local locale location log login lon longitude mail max me member memory message meta metadata method metric min mobile
  mode model modified module month more msg name namespace network new next no node note notification num number object
  offset ok option order org organization origin output owner page pagination paging param parameter parent password path
  payload payment percent period permission person phase phone photo plan platform policy port position post preference
  prev previous price priority private product profile progress project property protocol provider public qty quantity
  quota range rank rate rating ready reason record ref reference region release reply repo report repository request
  resource response result ret review revision role row rule scope score secret section security self server service
  session setting severity shipping size sku slug sort source spec ssn stage stat state statistic status step stock storage
  store street subject subscription success summary system tag target task tax team template tenant text theme ticket
  time timeout timestamp timezone title to token topic total transaction type uid unit updated uri url usage user username
  uuid valid value variable version volume warning weight width workspace year zip zone`.split(/\s+/),
);
/** As first or last word of a longer name, these are also those of people. */
const AMBIGUOUS = /^(?:max|min|page|mark|grant|price|day|bank|ban|post|rank|street|ok|no|to|at)$/;

const singularsOf = (word: string): string[] => [
  word,
  word.replace(/s$/, ''),
  word.replace(/es$/, ''),
  word.replace(/ies$/, 'y'),
];

/** Whether a programmer chose this name. `known` are further words, as those of a service's own routes. */
export function isUsualName(name: string, known?: ReadonlySet<string>): boolean {
  if (/^[a-z]{2,}(?:[A-Z][a-z]+)+$/.test(name)) return true;
  const isUsual = (word: string): boolean =>
    singularsOf(word).some((each) => FIELD_WORDS.has(each) || known?.has(each)) ||
    (effectOf(word) !== undefined && !AMBIGUOUS.test(word));
  const words = wordsOf(name);
  const usual = words.filter(isUsual);
  return usual.length > 0 && (usual.length === words.length || usual.some((word) => !AMBIGUOUS.test(word)));
}

/** Whether an object's values are all of one kind, as those of a map are. */
export function couldBeMap(object: object): boolean {
  const values: unknown[] = Object.values(object).filter((value) => value !== null);
  return new Set(values.map((value) => (isObject(value) ? 'record' : typeof value))).size <= 1;
}
