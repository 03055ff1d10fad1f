import { backlit, example, expect, nativeCounters, test } from "./fixtures.ts";

test("the page opens with the editor, the code, the iterations and the counters in view", async ({ tab }) => {
  const iterations = tab.panel.getByRole("group", { name: "Iterations" });
  for (const part of [tab.line("@blur"), tab.code.getByText("ret", { exact: true }), iterations]) {
    await expect(part).toBeInViewport({ ratio: 0.9 });
  }
  await expect(tab.counter("isel.failures")).toBeInViewport();
  for (const kind of ["miss", "division", "loop"])
    await expect(tab.page.locator(`.mark-${kind}`).first()).toBeVisible();
  await expect(tab.line("udiv").locator(".token-opcode")).toHaveText("udiv");
});

test("typing compiles, an error shows in place, and undo mends it", async ({ tab }) => {
  await tab.example("Four ways not to divide");
  await tab.line("%days, 7").click();
  await tab.page.keyboard.type(" oops");
  await expect(tab.page.locator(".problem.error")).toContainText("5:28");
  await expect(tab.editor.locator(".cm-lintRange-error")).toHaveText("oops");
  await expect(tab.page.locator(".summary")).toHaveText("3 of 4 functions compiled");
  await tab.line("%years, 100").click();
  await expect(tab.code).toContainText("imul");

  await tab.page.keyboard.press("ControlOrMeta+z");
  await expect(tab.page.locator(".problem.error")).toHaveCount(0);
  expect(await tab.text()).toBe(example("divisors"));
});

test("an error's place counts characters, whatever their size", async ({ tab }) => {
  await tab.paste('define i32 @"😀é"(i32 %x) {\n  %"😀" = add i32 %x, %missing\n  ret i32 0\n}\n');
  await expect(tab.editor.locator(".cm-lintRange-error")).toHaveText("%missing");
});

test("Enter keeps the indentation, and Backspace takes it back", async ({ tab }) => {
  await tab.paste("; one\n    ; two");
  for (const key of ["Enter", "Backspace", ";", "Shift+Enter", ";"]) await tab.page.keyboard.press(key);
  expect(await tab.text()).toBe("; one\n    ; two\n  ;\n  ;");
});

test("text goes where the browser's selection is, even if the editor has yet to hear of it", async ({ tab }) => {
  await tab.paste("; one\n; two");
  await tab.page.keyboard.insertText("\n; three é");
  await tab.page.keyboard.insertText("\n; four");
  await tab.line("; two").evaluate((line) => {
    const select = () => getSelection()?.selectAllChildren(line);
    addEventListener("beforeinput", select, { capture: true, once: true });
  });
  await tab.page.keyboard.insertText("; 2");
  expect(await tab.text()).toBe("; one\n; 2\n; three é\n; four");
});

test("a paste over everything has its line ends mended, and is one step to undo", async ({ tab }) => {
  const before = await tab.counters();
  await tab.paste(example("divisors").replaceAll("\n", "\r\n"));
  expect(await tab.text()).toBe(example("divisors"));
  await tab.line("%days, 7").click();
  await tab.page.keyboard.type("1");
  expect(await tab.counters()).toEqual(nativeCounters(example("divisors").replace("%days, 7", "%days, 71")));
  for (const _ of ["the key", "the paste"]) await tab.page.keyboard.press("ControlOrMeta+z");
  expect(await tab.counters()).toEqual(before);
});

test("search finds text", async ({ tab }) => {
  await tab.editor.press("ControlOrMeta+f");
  await tab.page.keyboard.type("%pixel");
  await expect(tab.editor.locator(".cm-searchMatch")).toHaveCount(2);
});

test("a gutter mark opens its explanation", async ({ tab }) => {
  await tab.page.locator(".mark-division").click();
  await expect(tab.panel).toContainText("udiv i32 by 7");
  await tab.page.locator(".mark-miss").last().click();
  await expect(tab.panel).toContainText("llvm.umin");
  await tab.page.locator(".mark-loop").click();
  await expect(tab.panel).toContainText("Iteration");
});

test("text with Windows line ends, UTF-16 text and bytecode open as files", async ({ tab }) => {
  const windows = example("trace").replaceAll("\n", "\r\n");
  for (const contents of [`\ufeff${windows}`, Buffer.from(`\ufeff${windows}`, "utf16le")]) {
    await tab.example("Nested loops");
    await tab.openFile("trace.ll", contents);
    await expect(tab.line("@trace")).toBeVisible();
    expect(await tab.counters()).toEqual(nativeCounters(example("trace")));
  }
  await tab.openFile("printf.blt", backlit(["compile", "-", "--emit", "bytecode"], example("printf")));
  await expect(tab.line("@show")).toBeVisible();
  await expect(tab.code).toContainText("printf");
});

test("a dropped file opens", async ({ tab }) => {
  const dataTransfer = await tab.page.evaluateHandle((text) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([text], "primes.ll"));
    return transfer;
  }, example("primes"));
  await tab.code.dispatchEvent("drop", { dataTransfer });
  await expect(tab.line("@primes")).toBeVisible();
});

test("pasted markup stays text in every view", async ({ tab }) => {
  const markup = "<img src=x onerror=alert(1)>";
  await tab.paste(example("blur").replace("@blur", `@"${markup}"`).replaceAll("%add", `%"${markup}"`));
  await expect(tab.code).toContainText(markup);
  for (const name of ["Loops", "Divisions", "Misses", "Passes", "Graph", "Bytecode", "Run", "Functions"]) {
    await tab.show(name);
    await expect(tab.page.locator("img[src=x]")).toHaveCount(0);
  }
});
