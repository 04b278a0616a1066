// A click on a mention or on a listed entity shows that entity alone. Any other click undoes it.
addEventListener("click", (event) => {
  const clicked = event.target.closest("[data-entity]");
  const wasChosen = clicked?.classList.contains("chosen");
  for (const element of document.querySelectorAll(".chosen")) element.classList.remove("chosen");
  if (!clicked || wasChosen) return;
  const article = clicked.closest("article");
  const own = article.querySelectorAll(`[data-entity="${clicked.dataset.entity}"]`);
  for (const element of [article, ...own]) element.classList.add("chosen");
  if (clicked.tagName === "BUTTON") own[0].scrollIntoView({ block: "nearest" });
});
