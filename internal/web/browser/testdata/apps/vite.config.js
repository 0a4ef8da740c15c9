import vue from '@vitejs/plugin-vue';

export default {
  plugins: [vue()],
  build: { rolldownOptions: { input: ['react/index.html', 'vue/index.html', 'menu/index.html'] } },
};
