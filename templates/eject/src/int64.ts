import * as z from "zod";

/** A 64-bit integer. One beyond 2^53 comes as text, and goes upstream with all of its digits. */
export const int64 = () =>
  z.union([z.number(), z.string().regex(/^-?\d+$/)]).meta({ type: "integer", format: "int64" });
