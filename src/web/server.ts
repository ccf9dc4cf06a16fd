/**
 * The lane view's HTTP side. Whoever can call it can run commands as the user, so it listens on loopback only, and
 * every path starts with a secret. A cookie would not do, as browsers send it to every port of a host.
 */

import { randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Busy } from '../commands/shared-interpreter.js';
import { systemReason, UserError } from '../common/user-error.js';
import { errors, Refusal } from './errors.js';

export interface Routes {
  /** Undefined if there is no call of this name. */
  call(name: string, request: unknown): Promise<unknown> | undefined;
  /** Keeps the response, for server-sent events. */
  subscribe(response: ServerResponse): void;
}

export interface PageServer {
  readonly url: string;
  close(): void;
}

const MAX_REQUEST_BYTES = 1 << 20;

/** Any port will do, since ssh and editors forward to one of their choice. A rebound DNS name will not. */
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost)(:\d+)?$/;

const PAGE = new URL('./page/', import.meta.url);
const PAGE_FILE = /^[a-z-]+\.(html|css|js|svg)$/;
const MEDIA_TYPES: Readonly<Record<string, string>> = {
  html: 'text/html',
  css: 'text/css',
  js: 'text/javascript',
  svg: 'image/svg+xml',
};

const HEADERS = new Map([
  [
    'Content-Security-Policy',
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
      "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  ],
  ['Cross-Origin-Resource-Policy', 'same-origin'],
  ['Referrer-Policy', 'same-origin'],
  ['X-Content-Type-Options', 'nosniff'],
  ['Cache-Control', 'no-store'],
]);

/** With port 0, the system picks a free one. */
export async function servePage(port: number, routes: Routes): Promise<PageServer> {
  const prefix = `/${randomBytes(16).toString('hex')}/`;
  const server = createServer((request, response) => {
    for (const [name, value] of HEADERS) response.setHeader(name, value);
    answer(request, response, prefix, routes).catch((error) => {
      const status = statusOf(error);
      const message = status === 500 ? `Internal error, please report it: ${error.stack}` : error.message;
      send(response, status, 'text/plain', message);
    });
  });
  await once(server.listen(port, '127.0.0.1'), 'listening').catch((error) => {
    throw errors.cannotListen(port, systemReason(error));
  });
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}${prefix}`,
    close: () => server.close().closeAllConnections(),
  };
}

function statusOf(error: unknown): number {
  if (error instanceof Refusal) return error.status;
  if (error instanceof Busy) return 409;
  return error instanceof UserError ? 422 : 500;
}

async function answer(
  request: IncomingMessage,
  response: ServerResponse,
  prefix: string,
  routes: Routes,
): Promise<void> {
  const name = admittedPath(request, prefix) || 'index.html';
  if (request.method === 'POST') {
    const result = routes.call(name, await bodyOf(request));
    if (!result) throw errors.notFound();
    send(response, 200, 'application/json', JSON.stringify((await result) ?? null));
  } else if (name === 'events') {
    routes.subscribe(response.writeHead(200, { 'Content-Type': 'text/event-stream' }));
  } else {
    const extension = PAGE_FILE.exec(name)?.[1];
    const text = extension && (await readFile(new URL(name, PAGE), 'utf8').catch(() => undefined));
    if (!extension || !text) throw errors.notFound();
    send(response, 200, MEDIA_TYPES[extension], text);
  }
}

/** The path after the secret. */
function admittedPath({ headers: { host = '', origin }, url = '' }: IncomingMessage, prefix: string): string {
  if (!LOOPBACK_HOST.test(host)) throw errors.foreignHost();
  if (origin !== undefined && origin !== `http://${host}`) throw errors.foreignOrigin();
  if (!timingSafeEqual(Buffer.concat([Buffer.from(url)], prefix.length), Buffer.from(prefix))) throw errors.noToken();
  return url.slice(prefix.length).split('?')[0];
}

async function bodyOf(request: IncomingMessage): Promise<unknown> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request) {
    size += chunk.length;
    if (size <= MAX_REQUEST_BYTES) chunks.push(chunk);
  }
  if (size > MAX_REQUEST_BYTES) throw errors.tooLarge(MAX_REQUEST_BYTES);
  try {
    return JSON.parse(Buffer.concat(chunks).toString());
  } catch {
    throw errors.malformed('it is not JSON');
  }
}

function send(response: ServerResponse, status: number, type: string, text: string): void {
  response.writeHead(status, { 'Content-Type': `${type}; charset=utf-8` }).end(text);
}
