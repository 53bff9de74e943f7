import { create, type MessageInitShape, toBinary } from "@bufbuild/protobuf";
import { ClientMessageSchema, type Reply, ReplySchema } from "fovea/v1/session_pb";

import type { Access } from "./access";
import { decodeMessage, type Received } from "./wire";

export type Request = MessageInitShape<typeof ClientMessageSchema>["kind"];

const SUBPROTOCOL = "fovea.v1";
const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 3000;
const OFFLINE = create(ReplySchema, { error: "The daemon is not connected." });

interface Listener {
  onMessage(message: Received): void;
  onClose(): void;
}

/** The WebSocket to the daemon. It matches replies to requests, and reopens itself. */
export class Connection {
  private socket: WebSocket;
  /** Outlasts the socket's own state, which leaves OPEN some time before the close is reported. */
  private isOpen = false;
  private retryMs = FIRST_RETRY_MS;
  private retryTimer?: number;
  private lastRequestId = 0;
  private readonly unanswered = new Map<number, (reply: Reply) => void>();

  constructor(
    private readonly url: URL,
    private readonly access: Access,
    private readonly listener: Listener,
  ) {
    this.socket = this.open();
  }

  /** Sends without waiting for a reply, or not at all while the socket is closed. */
  send(kind: Request, requestId = 0): void {
    if (this.socket.readyState !== WebSocket.OPEN) return;
    const message = create(ClientMessageSchema, { requestId, kind });
    this.socket.send(toBinary(ClientMessageSchema, message));
  }

  /** A lost connection is answered like any other refusal, but never before the listener knows. */
  request(kind: Request): Promise<Reply> {
    if (!this.isOpen) return Promise.resolve(OFFLINE);
    return new Promise((resolve) => {
      this.unanswered.set(++this.lastRequestId, resolve);
      this.send(kind, this.lastRequestId);
    });
  }

  /** Begins again at once, with the present token. */
  reopen(): void {
    clearTimeout(this.retryTimer);
    this.socket.onmessage = this.socket.onclose = null;
    this.socket.close();
    this.retryMs = FIRST_RETRY_MS;
    this.socket = this.open();
    this.reportClosed();
  }

  private open(): WebSocket {
    const socket = new WebSocket(this.url, [SUBPROTOCOL, ...this.access.subprotocols()]);
    socket.binaryType = "arraybuffer";
    socket.onopen = () => (this.isOpen = true);
    socket.onmessage = (event: MessageEvent<ArrayBuffer>) => this.receive(event.data);
    socket.onclose = () => this.retry();
    return socket;
  }

  private receive(data: ArrayBuffer): void {
    this.retryMs = FIRST_RETRY_MS;
    const message = decodeMessage(new Uint8Array(data));
    const { kind } = message;
    if (kind.case === "reply" && kind.value.requestId !== 0) {
      this.unanswered.get(kind.value.requestId)?.(kind.value);
      this.unanswered.delete(kind.value.requestId);
    } else {
      this.listener.onMessage(message);
    }
  }

  private reportClosed(): void {
    this.isOpen = false;
    for (const answer of this.unanswered.values()) answer(OFFLINE);
    this.unanswered.clear();
    this.listener.onClose();
  }

  private retry(): void {
    this.reportClosed();
    this.retryTimer = setTimeout(() => void this.openIfAccepted(), this.retryMs);
    this.retryMs = Math.min(2 * this.retryMs, LAST_RETRY_MS);
  }

  /** Asks over HTTP first, since Firefox delays a WebSocket by up to a minute after failures. */
  private async openIfAccepted(): Promise<void> {
    const { socket, access } = this;
    const refusal = await access.check(access.token);
    if (socket !== this.socket) return;
    if (refusal) this.retry();
    else this.socket = this.open();
  }
}
