import { type StageType, type StreamInfo, StreamState } from "fovea/v1/catalog_pb";
import type { Hello, Reply } from "fovea/v1/session_pb";

import type { Access } from "./access";
import { Connection, type Request } from "./connection";
import { Pacer } from "./pacer";
import type { Received } from "./wire";

/** A reload may give the token another role, and nothing announces that. */
const ROLE_POLL_MS = 2000;

/** The daemon as the pages see it: its catalogue, kept current, and what it sends. */
export class Daemon {
  connected = false;
  /** Subscriptions last as long as the connection, so they are renewed when this rises. */
  connectionCount = 0;
  version = "";
  streams = new Map<string, StreamInfo>();
  stageTypes = new Map<string, StageType>();
  /** Whether the control role may change the code of a stage. */
  acceptsCode = false;
  /** The size of each stream's last result, by which feeds tell what they can afford. */
  readonly resultBytes = new Map<string, number>();
  /** Each is called with every message but the replies to requests. */
  readonly listeners = new Set<(message: Received) => void>();
  readonly connection: Connection;
  readonly pacer: Pacer;

  private lastSubscription = 0;

  /** `onChange` follows each change to the connection or the catalogue. */
  constructor(
    url: URL,
    readonly access: Access,
    private readonly onChange: () => void,
  ) {
    this.connection = new Connection(url, access, {
      onMessage: (message) => this.receive(message),
      onClose: () => {
        this.connected = false;
        this.pacer.stop();
        onChange();
        this.refreshRole();
      },
    });
    this.pacer = new Pacer(this.connection);
    setInterval(() => void this.pollRole(), ROLE_POLL_MS);
  }

  useToken(token: string): void {
    this.access.setToken(token);
    this.connection.reopen();
  }

  newSubscriptionId(): number {
    return ++this.lastSubscription;
  }

  /** Makes a request that needs the control role. */
  async command(request: Request): Promise<Reply> {
    const reply = await this.connection.request(request);
    // A reload may have given the token another role.
    if (Boolean(reply.error) === (this.access.role === "control")) this.refreshRole();
    return reply;
  }

  private refreshRole(): void {
    void this.access.refresh().then(this.onChange);
  }

  private async pollRole(): Promise<void> {
    const { token, role } = this.access;
    if (!this.connected || !token || document.hidden) return;
    await this.access.refresh();
    if (this.access.role !== role) this.onChange();
  }

  private receive(message: Received): void {
    const { kind, resultBytes } = message;
    if (kind.case === "hello") this.onHello(kind.value);
    if (kind.case === "streamInfo") this.follow(kind.value);
    if (kind.case === "result") this.resultBytes.set(kind.value.stream, resultBytes);
    if (kind.case === "image" && kind.value.result) {
      this.resultBytes.set(kind.value.result.stream, resultBytes);
    }
    for (const listener of this.listeners) listener(message);
  }

  private follow(stream: StreamInfo): void {
    const isRemoved = stream.state === StreamState.REMOVED;
    if (isRemoved || stream.restarts !== this.streams.get(stream.name)?.restarts) {
      this.resultBytes.delete(stream.name);
    }
    if (isRemoved) this.streams.delete(stream.name);
    else this.streams.set(stream.name, stream);
    this.onChange();
  }

  private onHello({ version, catalog }: Hello): void {
    this.connected = true;
    this.connectionCount++;
    this.version = version;
    this.streams = new Map(catalog?.streams.map((stream) => [stream.name, stream]));
    this.stageTypes = new Map(catalog?.stageTypes.map((type) => [type.name, type]));
    this.acceptsCode = catalog?.acceptsCode ?? false;
    this.resultBytes.clear();
    this.onChange();
    this.pacer.start();
    this.refreshRole();
  }
}
