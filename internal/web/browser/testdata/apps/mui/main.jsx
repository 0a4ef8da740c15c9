import Autocomplete from '@mui/material/Autocomplete';
import Button from '@mui/material/Button';
import Dialog from '@mui/material/Dialog';
import DialogTitle from '@mui/material/DialogTitle';
import Menu from '@mui/material/Menu';
import MenuItem from '@mui/material/MenuItem';
import TextField from '@mui/material/TextField';
import { useState } from 'react';
import { createRoot } from 'react-dom/client';

function pay() {
  try {
    JSON.parse('{');
  } catch (cause) {
    throw new Error('Cannot pay', { cause });
  }
}

function Choice({ label, options, value, set }) {
  const select = { multiple: Array.isArray(value) };
  return (
    <TextField select fullWidth label={label} value={value} slotProps={{ select }} onChange={(event) => set(event.target.value)}>
      {options.map((option) => <MenuItem key={option} value={option}>{option}</MenuItem>)}
    </TextField>
  );
}

function App() {
  const [orders, setOrders] = useState(Array.from({ length: 40 }, (_, i) => i + 1));
  const [doomed, setDoomed] = useState(null);
  const [anchor, setAnchor] = useState(null);
  const [size, setSize] = useState('Small');
  const [extras, setExtras] = useState(['Milk']);
  const [reason, setReason] = useState('');
  const [town, setTown] = useState(null);
  const [tags, setTags] = useState(['Red', 'Green']);
  const remove = () => {
    setOrders(orders.filter((order) => order !== doomed));
    setDoomed(null);
  };
  return (
    <main>
      <p>Chosen: {[size, ...extras, town, reason].filter(Boolean).join('+')}.</p>
      <Choice label="Size" options={['Small', 'Large', 'Larger']} value={size} set={setSize} />
      <Choice label="Extras" options={['Milk', 'Sugar', 'Lemon']} value={extras} set={setExtras} />
      <Autocomplete options={['Oslo', 'Oxford']} value={town} onChange={(_, next) => setTown(next)} renderInput={(props) => <TextField {...props} label="Town" />} />
      <Autocomplete multiple options={['Red', 'Green', 'Blue', 'Gold']} getOptionDisabled={(tag) => tag === 'Gold'} value={tags} onChange={(_, next) => setTags(next)}
        renderInput={(props) => <TextField {...props} label="Tags" helperText={`Tagged ${tags.join('+')}.`} />} />
      <Button onClick={(event) => setAnchor(event.currentTarget)}>More</Button>
      <Button onClick={pay}>Pay</Button>
      <Menu open={Boolean(anchor)} anchorEl={anchor} onClose={() => setAnchor(null)}>
        <MenuItem onClick={() => setAnchor(null)}>Export</MenuItem>
      </Menu>
      <ul>
        {orders.map((order) => <li key={order}>Order {order} <button onClick={() => setDoomed(order)}>Delete</button></li>)}
      </ul>
      <Dialog open={doomed !== null}>
        <DialogTitle>Sure?</DialogTitle>
        <Choice label="Reason" options={['Late', 'Wrong']} value={reason} set={setReason} />
        <Button onClick={remove}>Delete</Button>
      </Dialog>
    </main>
  );
}

createRoot(document.getElementById('root')).render(<App />);
