/** How long a value must be to be hidden by its value. A shorter one would also be found where it means something else. */
export const MIN_LENGTH = {
  /** Searched inside every text, for as long as the process runs. */
  secret: 6,
  /** A redacted value, searched inside the messages of one call. */
  quoted: 4,
  /** A redacted value, compared with whole fields in one call. */
  whole: 3,
} as const;
