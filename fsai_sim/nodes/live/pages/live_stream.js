// A worker that reads one stream for all of a launch's tabs. A browser gives an address only six
// connections, so a stream for each tab would leave none for the controls.
const items = new Map(), waiting = new Map();  // each item, and each tab, with its version
let version = 0, isReading = false;

function post(news) {
  version++;
  for (const [name, item] of Object.entries(news)) items.set(name, [version, item]);
  answer();
}

/** Only tabs that have asked are answered, so a slow one skips values. */
function answer() {
  for (const [tab, seen] of waiting) {
    const news = [...items].filter(([, [at]]) => at > seen).map(([name, [, item]]) => [name, item]);
    if (!news.length) continue;
    waiting.delete(tab);
    tab.postMessage([version, Object.fromEntries(news)]);
  }
}

async function read() {
  const reader = (await fetch("events")).body.pipeThrough(new TextDecoderStream()).getReader();
  for (let text = "", chunk; !(chunk = await reader.read()).done;) {
    const events = (text + chunk.value).split("\n\n");
    text = events.pop();
    for (const event of events) post(JSON.parse(event.slice("data:".length)));
  }
}

onconnect = ({ ports: [tab] }) => {
  tab.onmessage = ({ data: seen }) => { waiting.set(tab, seen); answer(); };
  if (isReading) return;
  const cutOff = () => { isReading = false; post({ isCutOff: true }); };
  isReading = true;
  post({ isCutOff: false });
  read().then(cutOff, cutOff);
};
