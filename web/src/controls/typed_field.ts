/** A field whose text the daemon's values leave alone, from the first key until it is applied. */
export class TypedField {
  private inForce = "";
  private isTyping = false;
  /** Enter is down, and has applied nothing yet. */
  private isEntered = false;
  /** Its text was refused, and stays to be mended. */
  private isKept = false;

  constructor(
    private readonly field: HTMLInputElement,
    apply: () => void,
  ) {
    const commit = () => {
      this.isEntered = false;
      this.discard();
      apply();
    };
    this.discard();
    field.addEventListener("input", () => this.setTyping(true));
    field.addEventListener("change", commit);
    // A browser reports no change if the text is as it was, but the value in force may not be.
    field.addEventListener("blur", () => {
      if (this.isTyping) commit();
    });
    field.addEventListener("keyup", ({ key }) => {
      if (key === "Enter" && this.isEntered && (this.isTyping || this.isKept)) commit();
    });
    field.addEventListener("keydown", ({ key }) => {
      this.isEntered = key === "Enter";
      if (key === "Escape") this.restore();
    });
  }

  show(text: string): void {
    if (this.isKept && !this.isTyping && text !== this.inForce) this.discard();
    this.inForce = text;
    if (!this.isTyping && !this.isKept && this.field.value !== text) this.field.value = text;
  }

  /** Keeps a refused text until it is mended, Esc is pressed, or the value changes. */
  keep(): void {
    this.isKept = true;
    this.field.ariaInvalid = "true";
  }

  /** Lets the next value replace the text. */
  discard(): void {
    this.setTyping(false);
    this.isKept = false;
    this.field.ariaInvalid = null;
  }

  private restore(): void {
    this.discard();
    this.show(this.inForce);
  }

  private setTyping(isTyping: boolean): void {
    this.isTyping = isTyping;
    this.field.dataset.typing = String(isTyping);
  }
}
