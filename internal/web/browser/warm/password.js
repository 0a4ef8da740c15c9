// A function that tells a password field, even while a "Show" button has made it plain text.
// It stands for PASSWORD_TEST in the scripts that need it.
(() => {
  const known = new WeakSet();
  return (field) => {
    if (field?.localName !== 'input') return false;
    if (field.type === 'password') known.add(field);
    const names = [field.getAttribute('autocomplete'), field.name, field.ariaLabel, field.placeholder, field.labels?.[0]?.textContent];
    const looksSo = () => names.some((name) => /(passw(or)?d|passphrase)\W*$/i.test(name)) ||
      /disc|circle|square/.test(getComputedStyle(field).webkitTextSecurity);
    return known.has(field) || field.type === 'text' && looksSo();
  };
})()
