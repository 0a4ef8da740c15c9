<script setup>
import { ElButton } from 'element-plus/es/components/button/index';
import { ElDialog } from 'element-plus/es/components/dialog/index';
import { ElDropdown, ElDropdownItem, ElDropdownMenu } from 'element-plus/es/components/dropdown/index';
import { ElOption, ElSelect } from 'element-plus/es/components/select/index';
import { ref } from 'vue';

const orders = ref(Array.from({ length: 40 }, (_, i) => i + 1));
const [doomed, size, extras, town, reason] = [ref(null), ref('Small'), ref(['Milk']), ref(''), ref('')];
const towns = ref([]);
const search = (text) => (towns.value = ['Oslo', 'Oxford'].filter((each) => text && each.startsWith(text)));

function remove() {
  orders.value = orders.value.filter((order) => order !== doomed.value);
  doomed.value = null;
}
</script>

<template>
  <main>
    <p>Chosen: {{ [size, ...extras, town, reason].filter(Boolean).join('+') }}.</p>
    <ElSelect v-model="size" aria-label="Size">
      <ElOption v-for="each in ['Small', 'Large', 'Larger']" :key="each" :value="each" />
    </ElSelect>
    <ElSelect v-model="extras" aria-label="Extras" multiple>
      <ElOption v-for="each in ['Milk', 'Sugar', 'Lemon']" :key="each" :value="each" />
    </ElSelect>
    <ElSelect v-model="town" aria-label="Town" filterable remote :remote-method="search">
      <ElOption v-for="each in towns" :key="each" :value="each" />
    </ElSelect>
    <ElDropdown trigger="click">
      <ElButton>More</ElButton>
      <template #dropdown>
        <ElDropdownMenu><ElDropdownItem>Export</ElDropdownItem></ElDropdownMenu>
      </template>
    </ElDropdown>
    <ul>
      <li v-for="order in orders" :key="order">Order {{ order }} <button @click="doomed = order">Delete</button></li>
    </ul>
    <ElDialog :model-value="doomed !== null" title="Sure?">
      <ElSelect v-model="reason" aria-label="Reason">
        <ElOption v-for="each in ['Late', 'Wrong']" :key="each" :value="each" />
      </ElSelect>
      <ElButton @click="remove">Delete</ElButton>
    </ElDialog>
  </main>
</template>
