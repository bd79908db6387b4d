// Runs a program that was built for wasm32-unknown-unknown. It is given no imports, and a panic throws.
import { readFile } from "node:fs/promises";

const { instance } = await WebAssembly.instantiate(await readFile(process.argv[2]));
process.exit(instance.exports.main(0, 0));
