import { type StageType, type StreamInfo, StreamState, type Value } from "fovea/v1/catalog_pb";
import { Encoding, type Image } from "fovea/v1/image_pb";
import type { Result } from "fovea/v1/result_pb";
import type { Hello, ImageDelivery, ServerMessage } from "fovea/v1/session_pb";

import type { Access } from "./access";
import { Connection, type Request } from "./connection";

export interface ImageOrder {
  stream: string;
  stage: string;
  maxWidth: number;
  maxHeight: number;
  maxRate: number;
}

export interface ImageReceiver {
  /** The daemon holds further images back until `acknowledge` is called. */
  onImage(image: Image, acknowledge: () => void): void;
  onRefusal(reason: string): void;
}

/** Ends a subscription. */
export type Cancel = () => void;

/**
 * The daemon as the pages see it: its catalogue, kept current, and subscriptions. Those last as
 * long as the connection does, so pages are built anew for each value of `connectionCount`.
 */
export class Daemon {
  connected = false;
  connectionCount = 0;
  version = "";
  streams = new Map<string, StreamInfo>();
  stageTypes = new Map<string, StageType>();

  private readonly connection: Connection;
  private lastSubscription = 0;
  private readonly imageReceivers = new Map<number, ImageReceiver>();
  private readonly resultReceivers = new Set<(result: Result) => void>();

  /** `onChange` follows each change to the public fields. */
  constructor(
    url: URL,
    readonly access: Access,
    private readonly onChange: () => void,
  ) {
    this.connection = new Connection(url, access, {
      onMessage: (message) => this.receive(message),
      onClose: () => {
        this.connected = false;
        this.imageReceivers.clear();
        this.resultReceivers.clear();
        onChange();
        this.refreshRole();
      },
    });
  }

  useToken(token: string): void {
    this.access.setToken(token);
    this.connection.reopen();
  }

  subscribeImages(order: ImageOrder, receiver: ImageReceiver): Cancel {
    const subscription = ++this.lastSubscription;
    this.imageReceivers.set(subscription, receiver);
    const value = { ...order, subscription, encoding: Encoding.JPEG };
    void this.connection.request({ case: "subscribeImages", value }).then((error) => {
      if (error) this.imageReceivers.get(subscription)?.onRefusal(error);
    });
    return () => {
      if (this.imageReceivers.delete(subscription)) this.unsubscribe(subscription);
    };
  }

  /** A `maxRate` of 0 asks for every result. */
  subscribeResults(stream: string, maxRate: number, onResult: (result: Result) => void): Cancel {
    const subscription = ++this.lastSubscription;
    const receiver = (result: Result) => {
      if (result.stream === stream) onResult(result);
    };
    this.resultReceivers.add(receiver);
    this.connection.send({ case: "subscribeResults", value: { subscription, stream, maxRate } });
    return () => {
      if (this.resultReceivers.delete(receiver)) this.unsubscribe(subscription);
    };
  }

  /** Resolves to the reason for a refusal, which is empty on success. */
  async setParams(stream: string, stage: string, params: Record<string, Value>): Promise<string> {
    const value = { stream, stage, params };
    const error = await this.connection.request({ case: "setParams", value });
    // A reload may have given the token another role.
    if (Boolean(error) === (this.access.role === "control")) this.refreshRole();
    return error;
  }

  private refreshRole(): void {
    void this.access.refresh().then(this.onChange);
  }

  private unsubscribe(subscription: number): void {
    this.connection.send({ case: "unsubscribe", value: { subscription } });
  }

  private receive(message: ServerMessage["kind"]): void {
    switch (message.case) {
      case "hello":
        this.greet(message.value);
        break;
      case "streamInfo":
        if (message.value.state === StreamState.REMOVED) this.streams.delete(message.value.name);
        else this.streams.set(message.value.name, message.value);
        this.onChange();
        break;
      case "result":
        for (const receiver of this.resultReceivers) receiver(message.value);
        break;
      case "image":
        this.deliver(message.value);
        break;
    }
  }

  private greet({ version, catalog }: Hello): void {
    this.connected = true;
    this.connectionCount++;
    this.version = version;
    this.streams = new Map(catalog?.streams.map((stream) => [stream.name, stream]));
    this.stageTypes = new Map(catalog?.stageTypes.map((type) => [type.name, type]));
    this.onChange();
    this.refreshRole();
  }

  private deliver({ subscription, image }: ImageDelivery): void {
    if (!image) return;
    const acknowledgement: Request = { case: "acknowledge", value: { subscription } };
    this.imageReceivers.get(subscription)?.onImage(image, () => {
      if (this.imageReceivers.has(subscription)) this.connection.send(acknowledgement);
    });
  }
}
