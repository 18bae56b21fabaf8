import { createInterface } from "node:readline";
import { obey } from "./driver.mjs";

for await (const line of createInterface({ input: process.stdin })) console.log(await obey(line));
