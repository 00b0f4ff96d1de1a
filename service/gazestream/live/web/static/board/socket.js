// A WebSocket that comes back by itself, because the viewer cannot reload the page.

const RETRY_MS = 1000;

/** `silence` is how many milliseconds without a message mean that the link is dead. */
export function keepOpen(path, query, { hear = () => {}, lost = () => {}, silence }) {
  const url = new URL(path, location.href);
  url.protocol = url.protocol.replace("http", "ws");
  url.search = new URLSearchParams(query);
  let socket, timer;

  function open() {
    socket = new WebSocket(url);
    socket.onclose = retry;
    socket.onmessage = ({ data }) => {
      watch();
      hear(JSON.parse(data));
    };
    watch();
  }

  function watch() {
    clearTimeout(timer);
    if (silence) timer = setTimeout(retry, silence);
  }

  function close() {
    clearTimeout(timer);
    socket.onmessage = socket.onclose = null;
    socket.close();
  }

  function retry() {
    close();
    timer = setTimeout(open, RETRY_MS);
    lost();
  }

  open();
  // What cannot go now is dropped: sent later, it could fire a command that nobody wants any more.
  const send = (text) => socket.readyState === WebSocket.OPEN && socket.bufferedAmount < 1024 && socket.send(text);
  return { send, close };
}
