// Calls to the server. One whose reply is lost is sent again, with the same id, until a reply comes.
const RETRY_MILLISECONDS = 1000;

export class Server {
  project = "";
  annotator = "";
  token = sessionStorage.getItem("token") ?? "";

  constructor({ onSilence, onRefusal }) {
    Object.assign(this, { onSilence, onRefusal });
  }

  get(path) {
    return this.#call(path, {});
  }

  post(path, fields = {}) {
    const id = crypto.getRandomValues(new Uint32Array(4)).join("-");
    const body = JSON.stringify({ project: this.project, annotator: this.annotator, id, ...fields });
    return this.#call(path, { method: "POST", body });
  }

  async #call(path, options) {
    for (let tries = 1; ; tries++) {
      const token = this.token.replace(/[^ -~]/g, "?");
      const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
      const response = await fetch(`api/${path}`, { ...options, headers }).catch(() => null);
      const text = await response?.text().catch(() => null);
      if (response?.status === 401) {
        await this.onRefusal();
      } else if (!text || [408, 502, 503, 504].includes(response.status)) {
        if (tries > 1) this.onSilence(true);
        await new Promise((resolve) => setTimeout(resolve, tries > 1 ? RETRY_MILLISECONDS : 0));
      } else {
        if (tries > 2) this.onSilence(false);
        if (response.ok) return JSON.parse(text);
        const detail = text.startsWith("{") && JSON.parse(text).detail;
        const message = typeof detail === "string" ? detail : "the server failed; see its messages";
        throw Object.assign(new Error(message), { status: response.status });
      }
    }
  }
}
