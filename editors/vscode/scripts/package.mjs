// Builds the .vsix for one platform, with a `surely` binary inside.
//
//   npm run package -- BINARY [--target linux-x64] [--out FILE] [--source URL]
//
// URL is where the repository's files can be fetched, as in https://github.com/OWNER/NAME/raw/TAG.

import { chmod, copyFile, cp, mkdir, readFile, rm, writeFile } from "node:fs/promises";
import path from "node:path";
import { parseArgs } from "node:util";
import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";

const extension = path.dirname(import.meta.dirname);
const repository = path.resolve(extension, "../..");
const dist = path.join(extension, "dist");

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    target: { type: "string", default: `${process.platform}-${process.arch}` },
    out: { type: "string" },
    source: { type: "string" },
  },
});
if (positionals.length !== 1) {
  console.error("usage: npm run package -- BINARY [--target PLATFORM] [--out FILE] [--source URL]");
  process.exit(2);
}
// npm runs a script in the package's folder, and says where the user was.
const fromCaller = (file) => path.resolve(process.env.INIT_CWD ?? ".", file);

await rm(dist, { recursive: true, force: true });
await mkdir(dist);
const binary = path.join(dist, values.target.startsWith("win32") ? "surely.exe" : "surely");
await copyFile(fromCaller(positionals[0]), binary);
await chmod(binary, 0o755);
await cp(path.join(repository, "examples"), path.join(dist, "examples"), {
  recursive: true,
  filter: (file) => path.basename(file) === "examples" || file.endsWith(".sure"),
});
await copyFile(path.join(repository, "project/src/config/surely.schema.json"), path.join(dist, "surely.schema.json"));
for (const licence of ["LICENSE-MIT", "LICENSE-APACHE"]) {
  await copyFile(path.join(repository, licence), path.join(dist, licence));
}

await build({
  entryPoints: [path.join(extension, "src/extension.ts")],
  outfile: path.join(dist, "extension.js"),
  bundle: true,
  minify: true,
  platform: "node",
  external: ["vscode"],
});

// The walkthrough takes its pictures from the package. The extension's page can show only those on an https site.
await cp(path.join(repository, "docs/images"), path.join(dist, "images"), { recursive: true });
const readme = await readFile(path.join(extension, "README.md"), "utf8");
const page = values.source ? readme.replaceAll("](../..", `](${values.source}`) : readme.replace(/^!\[.*\n\n/gm, "");
await writeFile(path.join(dist, "README.md"), page);

await createVSIX({
  cwd: extension,
  target: values.target,
  packagePath: values.out ? fromCaller(values.out) : path.join(extension, `surely-${values.target}.vsix`),
  readmePath: "dist/README.md",
  dependencies: false,
  rewriteRelativeLinks: false,
  allowMissingRepository: true,
  skipLicense: true,
});
