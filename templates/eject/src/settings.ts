// `eject` writes this file for each project. This one only lets the others be type-checked.
export const serverInfo = { name: "ejected", version: "0.1.0" };

export const toolOptions = { waitForJob: true, vars: {} };
