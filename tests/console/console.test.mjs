import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { call, defaultToken, inConsole, onegate, open, screenshot, sees, signIn } from "./browser.mjs";

/** Of "Team lead" in approvers.toml. */
const PASSPHRASE = "верная лошадь батарейка";
const admin = onegate("token", "create", "anna", "--scopes", "metadata,code,data,sql,admin");

const press = (page, name) => page.getByRole("button", { name, exact: true }).click();
const follow = (page, name) => page.getByRole("link", { name, exact: true }).first().click();

async function approve(page, passphrase) {
  await page.getByLabel("Approver").fill("Team lead");
  await page.getByLabel("Passphrase").fill(passphrase);
  await press(page, "Approve");
}

async function run(page, text) {
  await page.getByRole("textbox", { name: "Query" }).fill(text);
  await page.keyboard.press("Control+Enter");
}

inConsole("a reader goes from the bases through the tree to a module", "wrong", async (page) => {
  await sees(page, "the bearer token is not valid");
  await screenshot(page, "sign-in");
  await signIn(page, defaultToken);
  await sees(page, "Торговая компания");
  await sees(page, "1 object, 1 module");
  await screenshot(page, "bases");
  await open(page, "Metadata");
  await page.locator(".tree summary", { hasText: /^Catalog/ }).click();
  await follow(page, "Товары");
  await page.getByRole("row", { name: /Штрихкод new, not applied.*String\(13\)/ }).waitFor();
  await screenshot(page, "metadata");
  await page.getByText("Tables in the database").click();
  await sees(page, /^_reference\d+$/);
  await follow(page, "Object");
  await page.locator(".module .keyword", { hasText: "КонецПроцедуры" }).first().waitFor();
  await page.goBack();
  await follow(page, "CatalogRef.ЕдиницыИзмерения");
  await page.getByLabel("Find an object").fill("скидк");
  await follow(page, "Дор_Скидки");
  await sees(page, "Доработки:CommonModule.Дор_Скидки");
});

inConsole("a search leads to its line, in either layer", defaultToken, async (page) => {
  await open(page, "Code");
  await page.getByRole("searchbox").fill("округлитьцену");
  await page.keyboard.press("Enter");
  await page.locator(".hit", { hasText: "Функция ОкруглитьЦену" }).click();
  await page.locator(".target", { hasText: "Функция ОкруглитьЦену(Цена)" }).waitFor();
  await page.emulateMedia({ colorScheme: "dark" });
  await screenshot(page, "code");
  await follow(page, "Show what runs");
  await sees(page, "Возврат Окр(Цена, 2);");
});

inConsole("a person goes from the diff to an approval of exactly what they saw", admin, async (page) => {
  const isReady = async () => (await call("changes.handoff", {})).ready;
  await open(page, "Changes");
  await page.locator(".line.removed", { hasText: "Возврат Окр(Цена, 2);" }).waitFor();
  const added = page.locator(".line.added", { hasText: "Цена >= 1000" });
  assert.deepEqual(await added.locator(".gutter").evaluateAll((all) => all.map((one) => one.dataset.number)), [
    undefined,
    "140",
  ]);
  await screenshot(page, "changes");
  await follow(page, "Review and approve");
  await sees(page, "waits for approval");
  await screenshot(page, "handoff");

  await call("code.write", { at: "CommonModule.Цены", old: "Цена >= 1000", new: "Цена >= 500" });
  await approve(page, PASSPHRASE);
  await sees(page, "the content has changed since that handoff was read");
  await page.evaluate(() => dispatchEvent(new Event("visibilitychange")));
  await press(page, "Show it as it is now");
  await sees(page, "Цена >= 500");
  await approve(page, "неверная лошадь");
  await sees(page, "the passphrase is not this approver's");
  assert.equal(await isReady(), false);

  // The wait after one wrong passphrase.
  await page.waitForTimeout(2000);
  await approve(page, PASSPHRASE);
  await sees(page, "Approved by Team lead");
  await sees(page, "ready to apply");
  assert.equal(await isReady(), true);
  await open(page, "Audit");
  await page.getByRole("row", { name: /anna.*changes\.approve.*saved changes as Team lead ok/ }).waitFor();
  await screenshot(page, "audit");
  await page.getByLabel("Outcome").fill("conflict");
  await press(page, "Filter");
  await sees(page, "1 record of");
});

inConsole("an agent's text stays text, and the default token cannot approve it", defaultToken, async (page, faults) => {
  const markup = '<img src="x" onerror="alert(1)">';
  const edits = [{ at: "CommonModule.Запасы", module_text: `// ${markup}\n// \u{202e}скрыто\n` }];
  await call("changes.propose", { title: markup, description: markup, edits, manual_steps: [{ note: markup }] });
  await open(page, "Proposals");
  await follow(page, markup);
  await page.locator(".line.added", { hasText: markup }).waitFor();
  await sees(page, "// \\u{202e}скрыто");
  await sees(page, "This token cannot approve");
  assert.equal(await page.locator("main img, input[type=password]").count(), 0);
  await sees(page, "Other saved changes that the same apply would publish");
  await page.locator(".line.added", { hasText: "Функция ЦенаСоСкидкой" }).waitFor();
  await screenshot(page, "proposal");

  await assert.rejects(
    page.evaluate((text) => document.body.insertAdjacentHTML("beforeend", text), markup),
    /TrustedHTML/,
  );
  faults.length = 0;
});

inConsole("an error stands at the top, and is approved only by accepting it", admin, async (page) => {
  const routine_text = "Процедура Сломанная()\n\tЦены.НетТакой();\nКонецПроцедуры";
  const edits = [{ at: "CommonModule.Запасы", create: true, routine_text }];
  const { proposal_id } = await call("changes.propose", { title: "С ошибкой", edits });
  const isReady = async () => (await call("changes.handoff", { proposal_id })).ready;
  await open(page, "Proposals");
  await follow(page, "С ошибкой");
  await page.locator(".review .card").first().getByText("НетТакой").waitFor();
  await approve(page, PASSPHRASE);
  assert.equal(await isReady(), false);
  await page.getByLabel("I accept the 1 error above").check();
  await approve(page, PASSPHRASE);
  await sees(page, "Approved by Team lead, who accepted 1 error");
  assert.equal(await isReady(), true);
});

inConsole("a query keeps every digit, and draws a chart", admin, async (page) => {
  await open(page, "Query");
  await press(page, "Run");
  await sees(page, "10 rows");
  assert.equal(await page.locator(".bar").count(), 10);
  assert.match(await page.locator("td .figure").first().textContent(), /^\d+$/);
  await screenshot(page, "query");
  const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Save as CSV")]);
  assert.match(readFileSync(await download.path(), "utf8"), /^Товар,Количество,Выручка\r\n/);

  await run(page, "ВЫБРАТЬ Период, СуммаОборот ИЗ РегистрНакопления.Продажи.Обороты(, , Месяц)");
  await sees(page, "12 rows");
  assert.equal(await page.locator(".chart circle").count(), 12);
  await screenshot(page, "series");

  const digits = "12345678901234567890.12";
  await page.getByRole("textbox", { name: "Query" }).fill('ВЫБРАТЬ &Сумма КАК Сумма, "<b>жирный</b>" КАК Текст');
  await page.getByLabel("&Сумма").fill(digits);
  await press(page, "Run");
  await page.getByRole("cell", { name: "<b>жирный</b>" }).waitFor();
  assert.equal(await page.locator("td .figure").textContent(), digits);

  await run(page, "ВЫБРАТЬ\n  Тавар ИЗ РегистрНакопления.Продажи");
  await sees(page, "there is no field Тавар");
  assert.equal(await page.evaluate(() => String(getSelection())), "Тавар");
  await page.getByLabel("Language").selectOption("sql");
  await run(page, "SELECT 6 * 7 AS answer");
  await page.getByRole("cell", { name: "42" }).waitFor();
});

inConsole(
  "a narrow token sees its own views, until it is revoked",
  onegate("token", "create", "guest", "--scopes", "metadata"),
  async (page) => {
    await sees(page, "Торговая компания");
    assert.deepEqual(await page.getByRole("navigation").getByRole("link").allInnerTexts(), ["Bases", "Metadata"]);
    onegate("token", "revoke", "guest");
    await open(page, "Metadata");
    await sees(page, "The token has expired or was revoked.");
  },
);
