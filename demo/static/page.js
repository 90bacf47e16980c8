// A result must not be heard from a tab that is not on show.
const hush = ({ target }) => target.offsetWidth || target.srcObject || target.pause();
for (const name of ["play", "timeupdate"]) document.addEventListener(name, hush, true);

// Leaving the page stops its jobs, and training takes minutes.
addEventListener("beforeunload", (event) => document.querySelector("#learning progress") && event.preventDefault());
