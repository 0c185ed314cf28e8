// Registers the words of FILE, one a line, and prints the ladder from each to END.

import { readFile } from "node:fs/promises";
import { Readable, type Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { credentials, type ServiceError } from "@grpc/grpc-js";
import { ErrorInfo } from "./stubs/google/rpc/error_details.js";
import { Status } from "./stubs/google/rpc/status.js";
import {
  Outcome,
  RegisterWordListRequest,
  type RegisterWordListResponse,
  SolveStreamRequest,
  type SolveStreamResponse,
  WordLadderServiceClient,
} from "./stubs/wordladder/v1/wordladder.js";

const NAME = "my-words";
const BATCH = 1000;

function* upload(words: string[]): Generator<RegisterWordListRequest> {
  yield RegisterWordListRequest.create({ name: NAME });
  for (let i = 0; i < words.length; i += BATCH) {
    yield RegisterWordListRequest.create({ words: words.slice(i, i + BATCH) });
  }
  yield RegisterWordListRequest.create({ commit: true });
}

function* batches(wordList: string, begins: string[], end: string): Generator<SolveStreamRequest> {
  for (let i = 0; i < begins.length; i += BATCH) {
    const queries = begins.slice(i, i + BATCH).map((begin) => ({ begin, end }));
    yield SolveStreamRequest.create({ wordList, queries });
  }
}

async function* ladders(responses: AsyncIterable<SolveStreamResponse>): AsyncGenerator<string> {
  for await (const { answers } of responses) {
    const found = answers.filter((answer) => answer.outcome === Outcome.OUTCOME_FOUND);
    yield found.map((answer) => `${answer.ladder.join(" ")}\n`).join("");
  }
}

function reason(error: unknown): string | undefined {
  const [bytes] = (error as Partial<ServiceError>).metadata?.get("grpc-status-details-bin") ?? [];
  const details = Buffer.isBuffer(bytes) ? Status.decode(bytes).details : [];
  const info = details.find((detail) => detail.typeUrl.endsWith("/google.rpc.ErrorInfo"));
  return info && ErrorInfo.decode(info.value).reason;
}

const [address, file, end] = process.argv.slice(2);
if (!address || !file || !end) {
  throw new Error("usage: client.ts ADDRESS FILE END");
}
const words = (await readFile(file, "utf8")).trimEnd().split("\n");
const client = new WordLadderServiceClient(address, credentials.createInsecure());
try {
  const { wordList } = await new Promise<RegisterWordListResponse>((resolve, reject) => {
    const call = client.registerWordList((error, list) => (error ? reject(error) : resolve(list)));
    Readable.from(upload(words)).pipe<Writable>(call);
  });
  // The pipes send and read at the same time, and slow both to the pace of the output.
  const job = client.solveStream();
  Readable.from(batches(`${NAME}@${wordList?.version}`, words, end)).pipe<Writable>(job);
  await pipeline(job, ladders, process.stdout);
} catch (error) {
  if (reason(error) !== "LIST_EXISTS") {
    throw error;
  }
  console.error(`${NAME} holds other words: delete it first`);
  process.exitCode = 1;
} finally {
  client.close();
}
