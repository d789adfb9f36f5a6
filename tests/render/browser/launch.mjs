// Starts the browser at $BROWSER_PATH, with all that would reach for the network turned off.
import puppeteer from 'puppeteer-core';

export const isFirefox = process.env.BROWSER_PATH.includes('firefox');

export const launch = () => puppeteer.launch({
  executablePath: process.env.BROWSER_PATH,
  timeout: 300_000,
  ...isFirefox ? {
    browser: 'firefox',
    extraPrefsFirefox: {'dom.w3c_touch_events.enabled': 1, 'network.dns.disabled': true},
  } : {
    pipe: true,
    args: ['--no-sandbox', '--disable-gpu', '--disable-quic', '--disable-component-update', '--host-resolver-rules=MAP * ~NOTFOUND'],
  },
});
