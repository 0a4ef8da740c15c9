import vue from '@vitejs/plugin-vue';

export default {
  plugins: [vue()],
  build: {
    sourcemap: true,
    reportCompressedSize: false,
    rolldownOptions: { input: ['react', 'vue', 'menu', 'mui', 'element'].map((app) => `${app}/index.html`) },
  },
};
