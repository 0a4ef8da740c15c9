import { StrictMode, useState } from 'react';
import { createRoot } from 'react-dom/client';

function Item({ item, change, remove }) {
  const [draft, setDraft] = useState(null);
  if (draft !== null) {
    const save = (event) => {
      event.preventDefault();
      change({ ...item, text: draft });
      setDraft(null);
    };
    return (
      <form onSubmit={save}>
        <input aria-label="New text" autoFocus value={draft} onChange={(event) => setDraft(event.target.value)} />
      </form>
    );
  }
  return (
    <>
      <input type="checkbox" aria-label={`Done: ${item.text}`} checked={item.done} onChange={() => change({ ...item, done: !item.done })} />
      <span onDoubleClick={() => setDraft(item.text)}>{item.text} ({item.priority})</span>
      <button onClick={() => setDraft(item.text)}>Edit {item.text}</button>
      <button onClick={() => confirm(`Delete ${item.text}?`) && remove()}>Delete {item.text}</button>
    </>
  );
}

function App() {
  const [items, setItems] = useState([]);
  const [text, setText] = useState('');
  const [priority, setPriority] = useState('low');
  const add = (event) => {
    event.preventDefault();
    setItems([...items, { id: crypto.randomUUID(), text, priority, done: false }]);
    setText('');
  };
  return (
    <main>
      <h1>Things to do</h1>
      <form onSubmit={add}>
        <input aria-label="Task" value={text} onChange={(event) => setText(event.target.value)} />
        <select aria-label="Priority" value={priority} onChange={(event) => setPriority(event.target.value)}>
          <option value="low">Low</option>
          <option value="high">High</option>
        </select>
        <button disabled={!text}>Add</button>
      </form>
      <ul>
        {items.map((item) => (
          <li key={item.id}>
            <Item
              item={item}
              change={(changed) => setItems(items.map((each) => (each === item ? changed : each)))}
              remove={() => setItems(items.filter((each) => each !== item))}
            />
          </li>
        ))}
      </ul>
      <p>{items.filter((item) => !item.done).length} left</p>
    </main>
  );
}

createRoot(document.getElementById('root')).render(<StrictMode><App /></StrictMode>);
