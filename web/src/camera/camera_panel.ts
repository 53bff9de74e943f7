import { button, type Component, element, refusalLine, setText } from "../dom";
import type { Daemon } from "../link/daemon";
import { Camera } from "./camera";

const USE_CAMERA = "Use this device's camera";

const PRIVACY = "Its picture goes to this daemon, and to whoever watches or records this stream.";
const ADVICE =
  "Face a light, come to about 30 cm, and hold one eye in the ring. " +
  "Tap your eye in this small picture to aim at it.";

/** The button that starts the camera. It never comes without saying where the picture goes. */
export function cameraOffer(onStart: () => void): HTMLElement {
  const start = button(USE_CAMERA, onStart, { icon: "camera" });
  start.setAttribute("aria-description", PRIVACY);
  return element("div", { className: "camera-offer" }, start, privacyNote());
}

function privacyNote(): HTMLElement {
  return element("p", { className: "hint" }, PRIVACY);
}

/** Starts this device's camera, and helps to aim it at an eye. */
export class CameraPanel implements Component {
  /** A stream whose panel is to start at once. A link cannot ask for that, only a click. */
  static requestedFor?: string;

  readonly root = element("section", { className: "stage camera", ariaLabel: "Camera" });
  readonly camera: Camera;
  private readonly frame = element("i");
  private readonly refusal = refusalLine();
  private readonly idle = element("div");
  private readonly live = element("div", { hidden: true });

  constructor(daemon: Daemon, stream: string, onChange: (problem: string) => void) {
    const camera = new Camera(daemon, stream, (problem) => {
      this.idle.hidden = camera.isOn;
      this.live.hidden = !camera.isOn;
      setText(this.refusal, problem);
      onChange(problem);
    });
    this.camera = camera;
    this.idle.append(this.startButton());
    this.live.append(
      this.finder(),
      element("p", { className: "hint" }, ADVICE),
      this.zoomRow(),
      button("Stop the camera", () => camera.stop(), { icon: "close" }),
      privacyNote(),
    );
    this.root.append(this.idle, this.live, this.refusal);
    if (CameraPanel.requestedFor === stream) queueMicrotask(() => void camera.start());
    CameraPanel.requestedFor = undefined;
  }

  startButton(): HTMLElement {
    const offer = cameraOffer(() => void this.camera.start());
    offer.querySelector("button")?.classList.add("primary");
    return offer;
  }

  dispose(): void {
    this.camera.stop();
  }

  /** The camera's whole picture, with a frame around the part that is pushed. */
  private finder(): HTMLElement {
    const { video } = this.camera;
    video.onresize = () => this.placeFrame();
    // The style sheet mirrors the finder, and these offsets are from before that.
    video.onclick = ({ offsetX, offsetY }) => {
      this.camera.aim = { x: offsetX / video.clientWidth, y: offsetY / video.clientHeight };
      this.placeFrame();
    };
    return element("div", { className: "finder" }, video, this.frame);
  }

  private zoomRow(): HTMLElement {
    const slider = element("input", { type: "range", min: "1", max: "6", step: "0.1" });
    slider.ariaLabel = "Camera zoom";
    slider.valueAsNumber = this.camera.zoom;
    slider.oninput = () => {
      this.camera.zoom = slider.valueAsNumber;
      this.placeFrame();
    };
    const cells = [element("span", {}, "zoom"), element("div", {}, slider)];
    return element("div", { className: "param" }, ...cells);
  }

  private placeFrame(): void {
    const { videoWidth, videoHeight } = this.camera.video;
    const { x, y, width, height } = this.camera.part();
    Object.assign(this.frame.style, {
      left: `${(100 * x) / videoWidth}%`,
      top: `${(100 * y) / videoHeight}%`,
      width: `${(100 * width) / videoWidth}%`,
      height: `${(100 * height) / videoHeight}%`,
    });
  }
}
