// generate.mjs writes this module during the build.

/** The text of each bundled `.proto` file, by its import name. */
export const COMMON_SOURCES: Readonly<Record<string, string>>;
/** Those files and protobuf's own, without comments, as a base64 `FileDescriptorSet`. */
export const COMMON_DESCRIPTORS: string;
