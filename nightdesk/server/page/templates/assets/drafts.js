// Keeps what is typed or chosen in any POST form in this browser, until the server says that it was used.
//
// A draft is known by its form and its field's name, without the stamp after "@". A choice inside [data-about] is put
// back only if everything that this lists was there when the choice was made.
"use strict";
(() => {
  const { root, used, kept } = document.querySelector("main").dataset;
  const prefix = `nightdesk ${root}/ `;
  const isChoice = (field) => field.matches("select, [type=radio], [type=checkbox]");
  const isTypable = (field) => field.name && field.matches("textarea, select, input:not([type=hidden])");
  const fieldsOf = (form) => [...form.elements].filter(isTypable);
  const forms = [...document.querySelectorAll("form[method=post]")];
  const fields = forms.flatMap(fieldsOf);
  const aboutOf = (field) => field.closest("[data-about]")?.dataset.about.split(" ") ?? [];
  const hiddenValue = (form, name) => form.querySelector(`[type=hidden][name=${name}]`)?.value ?? "";
  const read = (key) => JSON.parse(localStorage.getItem(key));
  const write = (key, draft) => localStorage.setItem(key, JSON.stringify(draft));
  const allDrafts = () => Object.keys(localStorage).filter((key) => key.startsWith(prefix)).map((key) => [key, read(key)]);

  function keyOf(field) {
    const scope = field.form.dataset.drafts ?? `${field.form.getAttribute("action")} ${hiddenValue(field.form, "id")}`;
    return `${prefix}${scope} ${field.name.split("@")[0]}`;
  }

  function save(field) {
    const value = field.type === "checkbox" && !field.checked ? "" : field.value;
    const label = field.closest("[data-label]")?.dataset.label ?? "";
    const pages = [location.pathname, field.form.dataset.home];
    write(keyOf(field), { value, label, pages, about: aboutOf(field), isChoice: isChoice(field) });
  }

  // Whether the draft was made for a group of the same name, none of whose entries is left.
  function isAboutOthers(field, draft) {
    const ids = new Set(aboutOf(field).map((each) => each.split("@")[0]));
    return ids.size > 0 && !draft.about.some((each) => ids.has(each.split("@")[0]));
  }

  // Returns whether the draft still fits the field.
  function restore(field, draft) {
    const seen = new Set(draft.about);
    if (isChoice(field) && !aboutOf(field).every((each) => seen.has(each))) return false;
    if (field.matches("[type=radio], [type=checkbox]")) field.checked = field.value === draft.value;
    else if (!field.options || [...field.options].some((option) => option.value === draft.value)) field.value = draft.value;
    return true;
  }

  function unfold(field) {
    for (let box = field.closest("details"); box; box = box.parentElement.closest("details")) box.open = true;
  }

  function tell(id, draft, key) {
    const notice = document.getElementById(id).content.firstElementChild.cloneNode(true);
    notice.querySelector("bdi").textContent = draft.label;
    notice.querySelector(".quote")?.append(draft.value);
    notice.querySelector("button")?.addEventListener("click", () => {
      localStorage.removeItem(key);
      notice.remove();
    });
    document.getElementById("unsent").append(notice);
  }

  function forgetUsed() {
    const unusedByToken = JSON.parse(used);
    for (const [key, draft] of allDrafts()) {
      if (unusedByToken[draft.token]?.includes(draft.name) === false) localStorage.removeItem(key);
    }
  }

  function restoreAll() {
    const fieldsByKey = new Map();
    for (const field of fields) fieldsByKey.set(keyOf(field), [...(fieldsByKey.get(keyOf(field)) ?? []), field]);
    for (const [key, draft] of allDrafts()) {
      const own = fieldsByKey.get(key);
      if (!own || isAboutOthers(own[0], draft)) {
        const isShown = draft.pages.includes(location.pathname) && !JSON.parse(kept).includes(draft.name);
        if (isShown && !draft.isChoice && draft.value.trim()) tell("stray-text", draft, key);
      } else if (!own.every((field) => restore(field, draft))) {
        localStorage.removeItem(key);
        if (draft.value) tell("stale-choice", draft, key);
      } else if (draft.value) {
        unfold(own[0]);
      }
    }
  }

  // Marks the form's drafts with its token, which all forms of this page share.
  function markSent(form) {
    const token = hiddenValue(form, "token");
    const sent = new FormData(form);
    const namesByKey = new Map(fieldsOf(form).map((field) => [keyOf(field), field.name]));
    for (const [key, draft] of allDrafts()) {
      const name = namesByKey.get(key);
      if (name && (sent.get(name) ?? "") === draft.value) write(key, { ...draft, token, name });
      else if (draft.token === token) write(key, { ...draft, token: undefined });
    }
  }

  forgetUsed();
  restoreAll();
  for (const form of forms) {
    form.setAttribute("autocomplete", "off"); // After Back, the browser would fill in what has been used.
    form.addEventListener("input", (event) => save(event.target));
    form.addEventListener("submit", () => markSent(form));
  }
  addEventListener("storage", ({ key, newValue }) => {
    const draft = JSON.parse(newValue);
    const changed = fields.filter((field) => draft && keyOf(field) === key);
    for (const field of changed) if (!isAboutOthers(field, draft)) restore(field, draft);
  });
  addEventListener("pageshow", (event) => event.persisted && location.reload());
})();
