/**
 * How long a value must be to be hidden by its value, since a short one also turns up where it means something else.
 * The wider the search, the likelier that is. One length for all would either garble results or show a PIN.
 */
export const MIN_LENGTH = {
  /** A secret, searched inside every text of every call. A password such as `admin` would garble `administrator`. */
  secret: 6,
  /** A redacted value, searched inside the texts of one call. This covers a PIN, and leaves a status such as 404 alone. */
  quoted: 4,
  /** A redacted value, compared with whole fields in one call. This covers a card's security code, but no small count. */
  whole: 3,
} as const;
