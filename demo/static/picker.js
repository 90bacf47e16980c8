element.addEventListener("click", ({ target }) => {
  const card = target.closest(".card");
  if (!card) return;
  props.value = props.cards[card.dataset.index].name;
  setTimeout(() => document.dispatchEvent(new Event("target-chosen")));
});
watch("value", () => element.querySelector("[aria-checked=true]")?.scrollIntoView({ block: "nearest" }));
