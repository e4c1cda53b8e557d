// A hidden page's own timers may run only once a minute. A worker's do not slow down.
setInterval(() => postMessage(null), 250);
