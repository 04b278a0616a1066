// A sandboxed frame, such as MLflow's, may not navigate, even to a place on its own page.
addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (link && window !== top) {
    event.preventDefault();
    document.getElementById(link.getAttribute("href").slice(1)).scrollIntoView();
  }
});
