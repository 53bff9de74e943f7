import { element } from "../dom";
import type { Orbit } from "./orbit";
import type { Size } from "./surface";

const VERTEX_SHADER = `#version 300 es
layout(location = 0) in vec3 position;
uniform vec2 angles, stretch;
uniform float radius, count, dotSize, opacity;
out vec3 color;
const float CAMERA_DISTANCE = 4.0;
const vec3 COOL = vec3(0.36, 0.6, 1.0), WARM = vec3(1.0, 0.6, 0.3);

vec2 turned(vec2 point, float angle) {
  return mat2(cos(angle), sin(angle), -sin(angle), cos(angle)) * point;
}

void main() {
  vec3 point = position / radius;
  point.xy = turned(point.xy, angles.x);
  point.yz = turned(point.yz, angles.y);
  float depth = 1.0 - point.z / CAMERA_DISTANCE;
  gl_Position = vec4(point.xy * stretch, 0.0, depth);
  gl_PointSize = dotSize / max(depth, 0.5);
  // By its place in the list, which tells the two discs of a collision apart.
  color = opacity * mix(COOL, WARM, smoothstep(0.45, 0.55, float(gl_VertexID) / count));
}`;

const FRAGMENT_SHADER = `#version 300 es
precision mediump float;
in vec3 color;
out vec4 light;

void main() {
  float nearness = max(1.0 - 2.0 * length(gl_PointCoord - 0.5), 0.0);
  light = vec4(color * nearness * nearness, 0.0);
}`;

export interface Scene {
  positions: Float32Array;
  /** What lies within this distance of the origin fills the view. */
  radius: number;
  orbit: Orbit;
}

/** Draws bodies as points of light. A page gets only a few WebGL contexts, so views share one. */
export class StarRenderer {
  private static shared?: StarRenderer | null;

  /** Absent if the browser has no WebGL 2. */
  static get(): StarRenderer | undefined {
    if (this.shared === undefined || this.shared?.gl.isContextLost()) {
      const gl = element("canvas").getContext("webgl2", { antialias: false, depth: false });
      this.shared = gl && new StarRenderer(gl);
    }
    return this.shared ?? undefined;
  }

  private readonly uniform: (name: string) => WebGLUniformLocation | null;

  private constructor(private readonly gl: WebGL2RenderingContext) {
    const program = gl.createProgram();
    const sources = [
      [gl.VERTEX_SHADER, VERTEX_SHADER],
      [gl.FRAGMENT_SHADER, FRAGMENT_SHADER],
    ] as const;
    for (const [type, source] of sources) {
      const shader = gl.createShader(type);
      if (!shader || !program) continue;
      gl.shaderSource(shader, source);
      gl.compileShader(shader);
      gl.attachShader(program, shader);
    }
    if (program) gl.linkProgram(program);
    gl.useProgram(program);
    this.uniform = (name) => program && gl.getUniformLocation(program, name);
    gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
    gl.enableVertexAttribArray(0);
    gl.vertexAttribPointer(0, 3, gl.FLOAT, false, 0, 0);
    gl.enable(gl.BLEND);
    // Light adds up towards white without clipping to a flat patch.
    gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_COLOR);
    gl.clearColor(6 / 255, 8 / 255, 10 / 255, 1);
  }

  draw(target: CanvasRenderingContext2D, size: Size, { positions, radius, orbit }: Scene): void {
    const { gl, uniform } = this;
    const { width, height } = target.canvas;
    if (gl.canvas.width !== width || gl.canvas.height !== height) {
      Object.assign(gl.canvas, { width, height });
    }
    const count = positions.length / 3;
    const side = Math.min(width, height) * orbit.zoom;
    // Crowded bodies get smaller and fainter dots. This is their distance, were they spread evenly.
    const spacing = side / devicePixelRatio / Math.sqrt(count);
    gl.viewport(0, 0, width, height);
    gl.uniform2f(uniform("angles"), orbit.spin, orbit.tilt);
    gl.uniform2f(uniform("stretch"), side / width, -side / height);
    gl.uniform1f(uniform("radius"), radius);
    gl.uniform1f(uniform("count"), count);
    gl.uniform1f(uniform("dotSize"), devicePixelRatio * Math.min(Math.max(spacing / 2, 3.5), 12));
    gl.uniform1f(uniform("opacity"), Math.min(Math.max(spacing / 6, 0.15), 1));
    gl.bufferData(gl.ARRAY_BUFFER, positions, gl.STREAM_DRAW);
    gl.clear(gl.COLOR_BUFFER_BIT);
    gl.drawArrays(gl.POINTS, 0, count);
    target.drawImage(gl.canvas, 0, 0, size.width, size.height);
  }
}
