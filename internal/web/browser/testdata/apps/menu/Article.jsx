export default function Article() {
  return (
    <article>
      <h1>Moorings</h1>
      <p>Visitors tie up along the north quay, bow to the sea.</p>
    </article>
  );
}
