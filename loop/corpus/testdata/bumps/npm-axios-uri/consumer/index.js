'use strict';
const axios = require('axios');

function address(url) {
  return axios.getUri({ baseURL: 'http://a.test', url, allowAbsoluteUrls: false });
}

module.exports = { address };
