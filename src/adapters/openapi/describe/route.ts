/** `{id}`, and the greedy `{+id}` and `{id+}` of Google and AWS. */
export const VARIABLE = /\{[+*]?([^{}]+?)[+*]?\}/g;
