<script setup>
import { onMounted, ref } from 'vue';

const text = ref('');
onMounted(async () => {
  text.value = await (await fetch('/slow')).text();
});
</script>

<template>
  <h1>Tide tables</h1>
  <p>{{ text }}</p>
</template>
