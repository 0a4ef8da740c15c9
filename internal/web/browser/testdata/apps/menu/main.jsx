import { lazy, Suspense } from 'react';
import { createRoot } from 'react-dom/client';

const Article = lazy(() => import('./Article.jsx'));

createRoot(document.getElementById('root')).render(<Suspense><Article /></Suspense>);
