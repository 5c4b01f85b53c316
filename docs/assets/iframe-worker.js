// Browsers refuse to start a Worker from a file:// address, and the theme's search needs one.
// This stand-in runs the worker's script in a hidden frame, and passes messages both ways.
if (location.protocol === "file:") {
  window.Worker = class extends EventTarget {
    constructor(address) {
      super();
      const frame = document.createElement("iframe");
      frame.style.display = "none";
      this.scope = new Promise((resolve) => {
        frame.onload = () => {
          const scope = frame.contentWindow;
          scope.postMessage = (data) => this.dispatchEvent(new MessageEvent("message", { data }));
          const script = scope.document.createElement("script");
          script.src = address;
          script.onload = () => resolve(scope);
          scope.document.head.append(script);
        };
      });
      frame.srcdoc = "<!doctype html>";
      document.body.append(frame);
    }

    postMessage(data) {
      this.scope.then((scope) => {
        scope.dispatchEvent(new scope.MessageEvent("message", { data: scope.structuredClone(data) }));
      });
    }
  };
}
