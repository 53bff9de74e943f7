// Undo and redo. The daemon keeps the settings, as checkpoints, and the page keeps their ids.
import type { Access } from "../link/access";
import { callApi, streamPath } from "../link/api";

const MAX_STEPS = 100;
/** A gesture that rests this long gets its checkpoint. If it goes on, it is still one step. */
const REST_MS = 250;
const BAD_REQUEST = 400;
const SHARED_STEP = "something else changed the stream at the same time";

export interface Outcome {
  error: string;
  /** By how much the change may have raised the stream's revision. */
  revisions: number;
}

interface Checkpoint {
  id: string;
  revision: number;
  restarts: number;
}

interface Step {
  label: string;
  gesture?: object;
  before: string;
  after: string;
  /** Another client's change lies between the two checkpoints too. */
  isShared: boolean;
}

const histories = new Map<string, EditHistory>();

/** It lasts as long as the page. */
export function historyOf(access: Access, stream: string): EditHistory {
  const history = histories.get(stream) ?? new EditHistory(access, stream);
  histories.set(stream, history);
  return history;
}

/** This page's changes of one stream, made one at a time. Each resolves to a refusal, or to "". */
export class EditHistory {
  /** Called whenever what can be undone or is unsaved may have changed. */
  readonly listeners = new Set<() => void>();
  private readonly done: Step[] = [];
  private readonly undone: Step[] = [];
  /** The step that has no second checkpoint yet. */
  private open?: { label: string; gesture?: object; before: Checkpoint; revisions: number };
  private restTimer?: number;
  private queue = Promise.resolve("");

  constructor(
    private readonly access: Access,
    private readonly stream: string,
  ) {}

  get undoLabel(): string | undefined {
    return this.open?.revisions ? this.open.label : this.done.at(-1)?.label;
  }

  get redoLabel(): string | undefined {
    return this.undone.at(-1)?.label;
  }

  record(label: string, make: () => Promise<Outcome>, gesture?: object): Promise<string> {
    return this.inTurn(async () => {
      if (!gesture || gesture !== this.open?.gesture) {
        await this.close();
        const before = await this.checkpoint();
        this.open = before && { label, gesture, before, revisions: 0 };
      }
      const { error, revisions } = await make();
      if (this.open && !error) this.open.revisions += revisions;
      clearTimeout(this.restTimer);
      if (gesture) this.restTimer = setTimeout(() => void this.inTurn(() => this.close()), REST_MS);
      else await this.close();
      return error;
    });
  }

  undo(): Promise<string> {
    return this.inTurn(() => this.travel("undo"));
  }

  redo(): Promise<string> {
    return this.inTurn(() => this.travel("redo"));
  }

  save(): Promise<string> {
    return this.inTurn(async () => (await this.post("save")).error);
  }

  private inTurn(task: () => Promise<string>): Promise<string> {
    this.queue = this.queue.then(task).catch(String);
    void this.queue.then(() => this.listeners.forEach((listener) => listener()));
    return this.queue;
  }

  private post(action: string, body?: object) {
    return callApi(this.access, "POST", streamPath(this.stream, action), body);
  }

  private async checkpoint(): Promise<Checkpoint | undefined> {
    const { text, error } = await this.post("checkpoint");
    return error ? undefined : (JSON.parse(text) as Checkpoint);
  }

  private async close(): Promise<string> {
    const { open } = this;
    const after = open?.revisions ? await this.checkpoint() : undefined;
    this.open = undefined;
    if (!open || !after || after.id === open.before.id) return "";
    const { label, gesture, before, revisions } = open;
    const isShared =
      after.restarts === before.restarts && after.revision > before.revision + revisions;
    const last = this.done.at(-1);
    if (gesture && last?.gesture === gesture && last.after === before.id) {
      last.after = after.id;
      last.isShared ||= isShared;
    } else {
      this.done.push({ label, gesture, before: before.id, after: after.id, isShared });
    }
    if (this.done.length > MAX_STEPS) this.done.shift();
    this.undone.length = 0;
    return "";
  }

  private async travel(verb: "undo" | "redo"): Promise<string> {
    await this.close();
    const [from, to] = verb === "undo" ? [this.done, this.undone] : [this.undone, this.done];
    const step = from.at(-1);
    if (!step) return "";
    const { before, after } = step;
    const body = verb === "undo" ? { from: after, to: before } : { from: before, to: after };
    const { error, status } = step.isShared
      ? { error: SHARED_STEP, status: BAD_REQUEST }
      : await this.post("restore", body);
    // A step that will never work makes way for the earlier ones.
    if (!error || status === BAD_REQUEST) from.pop();
    if (!error) to.push(step);
    return error && `Cannot ${verb} "${step.label}": ${error}`;
  }
}
